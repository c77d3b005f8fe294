import pytest
from PIL import Image
from skimage import data


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index, photo in enumerate([data.astronaut(), data.chelsea(), data.coffee(), data.camera(), data.rocket()]):
        Image.fromarray(photo[::2, ::2]).save(folder / f"{index}.png")
    (folder / "notes.txt").write_text("Not a photograph.")
    return folder
