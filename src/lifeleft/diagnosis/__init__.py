"""Which part of a bearing is failing, and the evidence."""

from lifeleft.diagnosis.evidence import BearingSign, MachineFault, bearing_evidence, excused, machine_evidence
from lifeleft.diagnosis.verdict import FAULTS, Diagnosis, diagnose_waveform, diagnose_waveforms

__all__ = [
    "FAULTS",
    "BearingSign",
    "Diagnosis",
    "MachineFault",
    "bearing_evidence",
    "diagnose_waveform",
    "diagnose_waveforms",
    "excused",
    "machine_evidence",
]
