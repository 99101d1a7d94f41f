speech_uri: input/speech
output_uri: preprocess
speech_splits: [train]
use-gpu: no
workers: 1
