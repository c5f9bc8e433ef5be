package aoi_test

import (
	"fmt"
	"slices"

	"github.com/throng-relay/throng/aoi"
)

func Example() {
	const radius, slack = 100, 10
	var index aoi.Index
	var guard aoi.Watcher

	index.Insert(1, aoi.Point{X: 30}, slack)
	wolf := index.Insert(2, aoi.Point{X: 900}, slack)
	index.Watch(&guard, aoi.Point{}, radius)
	fmt.Println("candidates:", guard.Arrivals(nil))

	index.Move(&wolf, aoi.Point{X: 80}, slack)
	fmt.Println("new candidates:", guard.Arrivals(nil))

	index.Move(&wolf, aoi.Point{X: 500}, slack)
	fmt.Println("the wolf is still one:", guard.Reaches(wolf))
	// Output:
	// candidates: [1]
	// new candidates: [2]
	// the wolf is still one: false
}

func ExampleCrowd_Nearest() {
	places := []aoi.Point{{X: 0}, {X: 40}, {X: 5}, {X: 300}, {X: -20}}
	var crowd aoi.Crowd
	crowd.Build([]uint32{0, 1, 2, 3, 4}, func(id uint32) aoi.Point { return places[id] })

	nearest := crowd.Nearest(nil, places[0], 100, 2, func(id uint32) bool { return id == 0 })
	slices.Sort(nearest)
	for _, key := range nearest {
		fmt.Println(uint32(key))
	}
	// Output:
	// 2
	// 4
}
