"""The papers' own figures, as printed."""

_MFPE_MEASURES, _CAO_MEASURES = ("mae", "rmse"), ("mse", "rmse", "mae", "r2")


def _table(measures: tuple[str, ...], rows: dict[str, tuple[float, ...]]) -> dict[str, dict[str, float]]:
    return {method: dict(zip(measures, values, strict=True)) for method, values in rows.items()}


# Entropy 24(7), 905 (2022). Its "Score" is never defined, so it is left out.
MACNN_IMS = _table(
    _MFPE_MEASURES,
    {
        "macnn": (0.05361817, 0.06643362),
        "mcnn": (0.10571001, 0.12147898),
        "cnn": (0.14271978, 0.15796721),
        "attention-cnn": (0.12339631, 0.14092635),
    },
)
MACNN_XJTU = _table(
    _MFPE_MEASURES,
    {
        "macnn": (5.47256352, 6.60530615),
        "mcnn": (6.07436166, 7.77735746),
        "cnn": (8.74338361, 11.38403952),
        "attention-cnn": (8.10761687, 10.65662429),
    },
)

# Applied Sciences 14(6), 2354 (2024).
TCNMABG_XJTU = _table(
    _CAO_MEASURES,
    {
        "tcnmabg": (0.006753, 0.082175, 0.056021, 0.926302),
        "rnn": (0.011753, 0.108411, 0.065320, 0.871729),
        "gru": (0.028311, 0.168260, 0.134098, 0.691013),
        "lstm": (0.010972, 0.104475, 0.089342, 0.880250),
        "bilstm": (0.007165, 0.084649, 0.058105, 0.921797),
        "tcn": (0.035751, 0.189080, 0.137930, 0.609812),
        "tcn-ma": (0.030283, 0.174019, 0.123644, 0.669498),
        "tcn-bigru": (0.008670, 0.093111, 0.064587, 0.905379),
    },
)
TCNMABG_FEMTO = _table(
    _CAO_MEASURES,
    {
        "tcnmabg": (0.004194, 0.064760, 0.037322, 0.932131),
        "rnn": (0.014471, 0.120294, 0.059549, 0.765822),
        "gru": (0.013153, 0.114687, 0.061900, 0.787143),
        "lstm": (0.012544, 0.111998, 0.053856, 0.797008),
        "bilstm": (0.009873, 0.099364, 0.057263, 0.840223),
    },
)

# For each bearing, its rows and its first prediction time. The variance of the paper's test labels shows that
# Bearing1_5 was probably scored with 257, not the 318 that it prints.
ONSETS: dict[str, dict[str, tuple[int, ...]]] = {
    "XJTU-SY": {
        "Bearing1_1": (984, 628),
        "Bearing1_2": (1288, 510),
        "Bearing1_3": (1264, 875),
        "Bearing1_5": (416, 318, 257),
    },
    "FEMTO-ST": {
        "Bearing1_1": (2803, 1640),
        "Bearing1_2": (871, 827),
        "Bearing1_3": (2375, 1648),
        "Bearing1_4": (1428, 1112),
    },
}

# The PHM 2012 challenge's answer for Bearing1_4, which disagrees with its files.
CHALLENGE_ANSWERS_S = {"Bearing1_4": 339.0}
