import pytest

import gemel


def test_exporting_a_classifier_says_that_its_classes_are_left_out(trained, tmp_path):
    classifier = gemel.Classifier(trained("fast")).fit(["cat", "milk", "bank", "loan"], [0, 0, 1, 1])
    classifier.save(tmp_path / "clf")
    gemel.export(classifier.model_, "word2vec", tmp_path / "model.txt")
    for name, given in {"fitted.txt": classifier, "folder.txt": tmp_path / "clf"}.items():
        with pytest.warns(gemel.GemelWarning, match="encoder without its classes"):
            gemel.export(given, "word2vec", tmp_path / name)
        assert (tmp_path / name).read_bytes() == (tmp_path / "model.txt").read_bytes()
