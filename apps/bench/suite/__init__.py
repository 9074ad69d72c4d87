"""The model suite: Keyrail, libtorch and ONNX Runtime on the same models, in turn."""
