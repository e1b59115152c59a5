"""The transition system, with its SVM and MLP classifiers."""
