"""The canvas: nodes and wires as items, and the gestures that edit them."""
