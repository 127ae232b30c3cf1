"""Classical classifiers, fitted by scikit-learn and then kept and run as plain arrays, so that nothing is pickled."""
