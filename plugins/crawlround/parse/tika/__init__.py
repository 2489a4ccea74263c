"""Reads other documents through Apache Tika."""
