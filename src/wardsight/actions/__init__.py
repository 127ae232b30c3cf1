"""The contract that every model keeps, and the one way from people and a model to judged bouts."""
