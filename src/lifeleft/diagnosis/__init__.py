"""Which part of a bearing is failing, and the evidence."""

from lifeleft.diagnosis.verdict import FAULTS, Diagnosis, diagnose_waveform, diagnose_waveforms

__all__ = ["FAULTS", "Diagnosis", "diagnose_waveform", "diagnose_waveforms"]
