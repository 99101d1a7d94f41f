"""What all steps share: plans, units, results, resuming and publishing."""
