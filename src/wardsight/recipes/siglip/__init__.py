"""The `siglip` recipe is the default for pictures, and also classifies by labels in words.

Each class is a direction among SigLIP 2's picture vectors. It starts as the vector of the class's name, which is all
that labels in words use, and training moves it towards the class's pictures.
"""
