"""What the recipes that classify frame by frame share: `hybridhr` and `classic`."""
