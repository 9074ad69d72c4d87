import pytest

from installations import CHECKOUT, Archive, Deb, Environment, package


@pytest.fixture(scope="session")
def from_archive(tmp_path_factory):
    return Archive(tmp_path_factory.mktemp("an archive"))


@pytest.fixture(scope="session")
def from_deb(tmp_path_factory):
    return Deb(tmp_path_factory.mktemp("a deb"))


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("a wheel"), package("keyrail-*.whl"))


@pytest.fixture(scope="session")
def from_git(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("a clone"), f"git+{CHECKOUT.as_uri()}")


@pytest.fixture(params=["from_archive", "from_deb", "from_wheel"])
def packaged(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["from_archive", "from_deb", "from_wheel", "from_git"])
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["from_wheel", "from_git"])
def environment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["cuda", "opencl", "rocm"])
def gpu_plugin(request):
    if not (CHECKOUT / f"build/lib/keyrail/libkeyrail_{request.param}.so").exists():
        pytest.skip(f"this build has no {request.param} plugin")
    return request.param
