//! Minimum cuts, by Dinic's algorithm: the cheapest way to label nodes `in` or `out`.

const EPSILON: f32 = 1e-4;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Cut {
    /// How much more each node costs when it is `out` than when it is `in`.
    pub bias: Vec<f32>,
    /// An arc's head, what it can still carry, and the next arc from its tail. Arcs come in opposite pairs.
    arcs: Vec<(u32, f32, u32)>,
    first: Vec<u32>,
    level: Vec<u32>,
    /// Nodes and arcs visited.
    pub work: usize,
}

impl Cut {
    pub fn reset(&mut self, nodes: usize) {
        self.bias.clear();
        self.bias.resize(nodes, 0.0);
        self.first.clear();
        self.first.resize(nodes, NONE);
        self.arcs.clear();
    }

    /// It costs `only_a` if `a` is `in` and `b` is not, and `only_b` the other way round.
    pub fn link(&mut self, a: u32, b: u32, only_a: f32, only_b: f32) {
        for (tail, head, capacity) in [(a, b, only_a), (b, a, only_b)] {
            self.arcs.push((head, capacity, self.first[tail as usize]));
            self.first[tail as usize] = self.arcs.len() as u32 - 1;
        }
    }

    /// Returns how much less the best labels cost than all `out`. Of the best, it takes those with the fewest `in`.
    pub fn solve(&mut self) -> f32 {
        while self.search() {
            let mut next = self.first.clone();
            for source in 0..self.bias.len() {
                while self.bias[source] > EPSILON && self.augment(source, &mut next) {}
            }
        }
        self.bias.iter().filter(|&&bias| bias > EPSILON).sum()
    }

    pub fn is_in(&self, node: u32) -> bool {
        self.level[node as usize] != NONE
    }

    /// Levels the nodes that flow can still reach. Returns whether one of them can take it.
    fn search(&mut self) -> bool {
        self.work += self.bias.len() + self.arcs.len();
        self.level.clear();
        self.level.extend(self.bias.iter().map(|&bias| if bias > EPSILON { 0 } else { NONE }));
        let mut queue: Vec<u32> = (0..self.bias.len() as u32).filter(|&node| self.is_in(node)).collect();
        let mut done = 0;
        while let Some(&node) = queue.get(done) {
            done += 1;
            let mut arc = self.first[node as usize];
            while let Some(&(head, capacity, next)) = self.arcs.get(arc as usize) {
                if capacity > EPSILON && !self.is_in(head) {
                    self.level[head as usize] = self.level[node as usize] + 1;
                    queue.push(head);
                }
                arc = next;
            }
        }
        queue.iter().any(|&node| self.bias[node as usize] < -EPSILON)
    }

    /// Sends flow along one path of rising levels. `next` skips the arcs that lead nowhere.
    fn augment(&mut self, source: usize, next: &mut [u32]) -> bool {
        let mut path = smallvec::SmallVec::<[usize; 32]>::new();
        let mut node = source;
        while self.bias[node] >= -EPSILON {
            self.work += 1;
            match self.arcs.get(next[node] as usize) {
                Some(&(head, capacity, _))
                    if capacity > EPSILON && self.level[head as usize] == self.level[node] + 1 =>
                {
                    path.push(next[node] as usize);
                    node = head as usize;
                }
                Some(&(.., later)) => next[node] = later,
                None => {
                    let Some(arc) = path.pop() else { return false };
                    node = self.arcs[arc ^ 1].0 as usize;
                    next[node] = self.arcs[arc].2;
                }
            }
        }
        let flow = path.iter().map(|&arc| self.arcs[arc].1).fold(self.bias[source].min(-self.bias[node]), f32::min);
        self.bias[source] -= flow;
        self.bias[node] += flow;
        for arc in path {
            self.arcs[arc].1 -= flow;
            self.arcs[arc ^ 1].1 += flow;
        }
        true
    }
}
