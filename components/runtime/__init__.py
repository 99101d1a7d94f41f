"""What runs inside a task. Nothing here imports kfp, of which a task has only a part."""
