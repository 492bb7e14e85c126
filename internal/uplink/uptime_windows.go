package uplink

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// performanceCounter returns the call that reads the counter, and its ticks per second.
var performanceCounter = sync.OnceValues(func() (read *windows.LazyProc, frequency int64) {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	// Neither call can fail on a supported Windows.
	_, _, _ = kernel.NewProc("QueryPerformanceFrequency").Call(uintptr(unsafe.Pointer(&frequency)))
	return kernel.NewProc("QueryPerformanceCounter"), frequency
})

// uptime reads a clock that never steps and runs during sleep and hibernation.
// The tick count would too, but its steps of 16 ms cannot order round trips.
func uptime() time.Duration {
	read, frequency := performanceCounter()
	var ticks int64
	_, _, _ = read.Call(uintptr(unsafe.Pointer(&ticks)))
	return time.Duration(ticks/frequency)*time.Second +
		time.Duration(ticks%frequency)*time.Second/time.Duration(frequency)
}
