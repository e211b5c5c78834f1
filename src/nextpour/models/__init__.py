"""Models of many people's ratings: the contract, the algorithms and the model file."""
