"""A diagnostic of frame memory: short quizzes, generated from the seed. It uses the plug-in interface alone."""
