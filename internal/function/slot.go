package function

// SlotMark starts a state's argument that is a slot: a call of a function, whose result takes its place.
const SlotMark = "__slot__:"
