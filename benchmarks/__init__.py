"""The scripts behind every published figure. Run one from the repository's root:

python -m benchmarks.text.suite --data DIR
"""
