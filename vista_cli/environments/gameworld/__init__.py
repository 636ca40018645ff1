"""GameWorld: 34 browser games with five tasks each, judged from the state that each page reports."""
