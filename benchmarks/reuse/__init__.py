"""Finding quotations.

The calibration's settings were chosen on the `--tuning` pairs of chance.py, on plays against other novels,
and on the 32 books. The features' weights were fitted on every second novel, with about 1,100 model-labelled
matches and 120 twisted quotations written for the purpose. Other settings were chosen on half of the Bible's
and Lucan's targets. The other half's figures were seen during the work, but Lucan's not while Latin's lemmas
and sentence weights were chosen. One rule was changed after reading the 100 contexts of wordweb.py.
"""
