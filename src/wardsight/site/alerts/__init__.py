"""The rules that raise, repeat and resolve alerts."""
