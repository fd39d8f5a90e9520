"""Figures and pages, shared by the report and the dashboard. Nothing here computes a result."""
