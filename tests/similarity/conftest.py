import pytest

ANIMALS = """child,parent,definition,synonyms
animal,thing,a living creature,
vehicle,thing,a machine for travel,
mammal,animal,a creature with fur,
bird,animal,a creature with feathers,
dog,mammal,a pet with fur that barks,hound|domestic dog
cat,mammal,a pet with fur that purrs,
polar bear,mammal,a white hunter with fur,
sparrow,bird,a small singer with feathers,
car,vehicle,a road machine with an engine,automobile
bus,vehicle,a large road machine with an engine,
"""


@pytest.fixture
def animals(tmp_path):
    path = tmp_path / "animals.csv"
    path.write_text(ANIMALS)
    return path
