"""Random search over the settings of the SVM and the MLP."""
