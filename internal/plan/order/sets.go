package order

// disjointSets divides the numbers from 0 up into sets. Each element leads towards the leader of its set.
type disjointSets []int

func newDisjointSets(size int) disjointSets {
	sets := make(disjointSets, size)
	for i := range sets {
		sets[i] = i
	}
	return sets
}

func (d disjointSets) leaderOf(i int) int {
	for d[i] != i {
		d[i] = d[d[i]]
		i = d[i]
	}
	return i
}

func (d disjointSets) join(a, b int) { d[d.leaderOf(a)] = d.leaderOf(b) }
