package lint

// RunWith is Run with other state functions than the catalog's.
var RunWith = runWith
