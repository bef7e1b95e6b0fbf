// Package bench measures aksflow as real processes, against an emulator that
// throttles as Azure documents and takes 20 s for every operation. It prints a
// table and asserts no speed. It needs the build tag bench: run make bench.
package bench
