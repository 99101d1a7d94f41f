"""Recording a weighted mixture of packed datasets."""
