"""Combining finished statistics without their data."""
