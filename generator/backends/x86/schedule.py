from curvesmith.generator.lowering.words import Block
from curvesmith.generator.profiles import Profile


def schedule_steps(block: Block, profile: Profile) -> Block:
    return block
