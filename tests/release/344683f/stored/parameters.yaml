latents_uri: input/classes
baseline_uri: preprocess
latents_axis: 0
output_uri: preprocess
workers: 1
