"""Which part of a bearing is failing, what is wrong with the machine, and the evidence."""

from lifeleft.diagnosis.evidence import BearingSign, MachineFault, bearing_evidence, machine_evidence
from lifeleft.diagnosis.verdict import FAULTS, Diagnosis
from lifeleft.diagnosis.watching import Signs, Watch

__all__ = [
    "FAULTS",
    "BearingSign",
    "Diagnosis",
    "MachineFault",
    "Signs",
    "Watch",
    "bearing_evidence",
    "machine_evidence",
]
