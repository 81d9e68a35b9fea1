import pytest

from gemel import Recipe


def _for_plain_texts_in_the_kernel(name):
    return all(stage.in_kernel and not stage.targets.sets for stage in Recipe.load(name).stages)


@pytest.fixture(params=filter(_for_plain_texts_in_the_kernel, Recipe.names()))
def kernel_recipe(request):
    return request.param
