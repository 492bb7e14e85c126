package schedule

// Windows has no zone database. This adds 450 KB to the binary, and is read only when a zone is named.
import _ "time/tzdata"
