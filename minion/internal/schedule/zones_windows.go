package schedule

import _ "time/tzdata" // Windows has no zone database. This adds 450 KB, and is read only when a zone is named.
