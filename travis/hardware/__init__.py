"""Devices, precisions, threads and ranks."""
