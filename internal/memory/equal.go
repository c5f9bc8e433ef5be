package memory

import "unsafe"

// Equal compares many bytes at a time, and none if the slices are the same memory. The elements must have no padding.
func Equal[T comparable](a, b []T) bool { return bytesOf(a) == bytesOf(b) }

func bytesOf[T any](values []T) string {
	var element T
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}
