"""An episode as pictures, an animation or a trace."""
