"""The colours."""

type Colour = tuple[int, int, int]

BACKGROUND = (15, 23, 42)
STAGE = (30, 41, 59)
RAISED = (51, 65, 85)
MUTED = (148, 163, 184)
INK = (241, 245, 249)

RED = (239, 68, 68)
YELLOW = (250, 214, 40)
GREEN = (52, 199, 89)
BLUE = (56, 140, 250)
PURPLE = (184, 76, 230)
WHITE = (255, 255, 255)
ORANGE = (251, 140, 50)
SEA = (23, 62, 110)

# The options of a question about colour, far enough apart to be named at a glance.
COLOURS = {"red": RED, "yellow": YELLOW, "green": GREEN, "blue": BLUE, "purple": PURPLE, "white": WHITE}
# The options of a question about shape. The star is never one of them.
SHAPES = {"circle": BLUE, "square": GREEN, "triangle": PURPLE, "diamond": WHITE, "cross": ORANGE, "heart": RED}
SHAPE_COLOURS = SHAPES | {"star": YELLOW}
