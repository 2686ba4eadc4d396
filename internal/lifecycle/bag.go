package lifecycle

import "slices"

// bag is an unordered set that adds and removes in constant time. Each item remembers its place.
type bag[T interface{ place() *int }] []T

func (b *bag[T]) add(item T) {
	*b = append(*b, item)
	*item.place() = len(*b)
}

// remove does nothing if the item is not in the bag. The last item takes its place.
func (b *bag[T]) remove(item T) {
	items, at := *b, *item.place()
	if at == 0 {
		return
	}
	last := len(items) - 1
	items[at-1], *items[last].place() = items[last], at
	*b, *item.place() = slices.Delete(items, last, last+1), 0
}
