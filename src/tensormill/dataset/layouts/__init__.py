"""Layouts that other programs and tensormill itself define: fairseq, COIL, LeRobot, packs and indexes."""
