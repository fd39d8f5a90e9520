"""The experiments that `reproduce` runs."""

from collections.abc import Callable
from typing import NamedTuple

from lifeleft.evaluation import published
from lifeleft.evaluation.challenge import challenge
from lifeleft.evaluation.findings import Findings, Settings
from lifeleft.evaluation.illustrations import simulation
from lifeleft.evaluation.ladders import MACNN, TCNMABG
from lifeleft.evaluation.onsets import onsets
from lifeleft.evaluation.protocols import Comparison, Split


class Experiment(NamedTuple):
    about: str
    run: Callable[[Settings], Findings]


_THREE = ("Bearing1_1", "Bearing1_2", "Bearing1_3")
_EACH_LEFT_OUT = tuple(Split(tuple(other for other in _THREE if other != name), name) for name in _THREE)

EXPERIMENTS = {
    "simulation": Experiment("Dual-Q decomposition and MFPE of a simulated signal. Needs no data.", simulation),
    "macnn-xjtu": Experiment(
        "MACNN and its ablations: XJTU-SY Bearing1_2 to Bearing1_1.",
        Comparison("XJTU-SY", (Split(("Bearing1_2",), "Bearing1_1"),), published.MACNN_XJTU, MACNN, in_minutes=True),
    ),
    "macnn-ims": Experiment(
        "MACNN and its ablations: IMS test 1, bearing 3, from bearing 4 and from itself.",
        Comparison("IMS", (Split(("1st_test:4",), "1st_test:3"),), published.MACNN_IMS, MACNN),
    ),
    "macnn-ims-stand-in": Experiment(
        "Stand-in for macnn-ims: IMS test 2, bearing 1, from itself.",
        Comparison("IMS", (Split((), "2nd_test:1"),), published.MACNN_IMS, MACNN, stand_in=True),
    ),
    "tcnmabg-femto": Experiment(
        "TCNMABG and its baselines: FEMTO-ST Bearing1_1 to 1_3, tested on Bearing1_4.",
        Comparison("FEMTO-ST", (Split(_THREE, "Bearing1_4"),), published.TCNMABG_FEMTO, TCNMABG),
    ),
    "tcnmabg-xjtu": Experiment(
        "TCNMABG, its baselines and ablations: XJTU-SY Bearing1_1 to 1_3, tested on Bearing1_5.",
        Comparison("XJTU-SY", (Split(_THREE, "Bearing1_5"),), published.TCNMABG_XJTU, TCNMABG),
    ),
    "tcnmabg-xjtu-stand-in": Experiment(
        "Stand-in for tcnmabg-xjtu: each of Bearing1_1 to 1_3 left out in turn.",
        Comparison("XJTU-SY", _EACH_LEFT_OUT, published.TCNMABG_XJTU, TCNMABG, stand_in=True),
    ),
    "onsets": Experiment("First prediction times by ISOMAP and KFCM, on the bearings at hand.", onsets),
    "phm2012": Experiment("The PHM 2012 challenge, on the published FEMTO-ST tree.", challenge),
}
