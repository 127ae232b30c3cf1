"""This package gives flu support for one person, and the trend of coughs and sneezes in a zone."""
