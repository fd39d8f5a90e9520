"""The experiments that `reproduce` runs."""

from collections.abc import Callable
from typing import NamedTuple

from lifeleft.evaluation import published
from lifeleft.evaluation.challenge import challenge
from lifeleft.evaluation.findings import Findings, Settings
from lifeleft.evaluation.illustrations import simulation
from lifeleft.evaluation.protocols import Comparison, Split, onsets


class Experiment(NamedTuple):
    about: str
    run: Callable[[Settings], Findings]


_THREE = ("Bearing1_1", "Bearing1_2", "Bearing1_3")
_EACH_LEFT_OUT = tuple(Split(tuple(other for other in _THREE if other != name), name) for name in _THREE)
_IMS_1 = (Split(("1st_test:3",), "1st_test:3"), Split(("1st_test:4",), "1st_test:3"))

EXPERIMENTS = {
    "simulation": Experiment("Dual-Q decomposition and MFPE of a simulated signal. Needs no data.", simulation),
    "macnn-xjtu": Experiment(
        "MACNN and its ablations: XJTU-SY Bearing1_2 to Bearing1_1.",
        Comparison(
            "XJTU-SY", (Split(("Bearing1_2",), "Bearing1_1"),), published.MACNN_XJTU, piecewise=False, in_minutes=True
        ),
    ),
    "macnn-ims": Experiment(
        "MACNN and its ablations: IMS test 1, bearing 3, interpolated and from bearing 4.",
        Comparison("IMS", _IMS_1, published.MACNN_IMS, piecewise=False),
    ),
    "macnn-ims-stand-in": Experiment(
        "Stand-in for macnn-ims: IMS test 2, bearing 1, interpolated.",
        Comparison("IMS", (Split(("2nd_test:1",), "2nd_test:1"),), published.MACNN_IMS, piecewise=False, stand_in=True),
    ),
    "tcnmabg-femto": Experiment(
        "TCNMABG and its baselines: FEMTO-ST Bearing1_1 to 1_3, tested on Bearing1_4.",
        Comparison("FEMTO-ST", (Split(_THREE, "Bearing1_4"),), published.TCNMABG_FEMTO, piecewise=True),
    ),
    "tcnmabg-xjtu": Experiment(
        "TCNMABG, its baselines and ablations: XJTU-SY Bearing1_1 to 1_3, tested on Bearing1_5.",
        Comparison("XJTU-SY", (Split(_THREE, "Bearing1_5"),), published.TCNMABG_XJTU, piecewise=True),
    ),
    "tcnmabg-xjtu-stand-in": Experiment(
        "Stand-in for tcnmabg-xjtu: each of Bearing1_1 to 1_3 left out in turn.",
        Comparison("XJTU-SY", _EACH_LEFT_OUT, published.TCNMABG_XJTU, piecewise=True, stand_in=True),
    ),
    "onsets": Experiment("First prediction times by ISOMAP and KFCM, on the bearings at hand.", onsets),
    "phm2012": Experiment("The PHM 2012 challenge, on the published FEMTO-ST tree.", challenge),
}
