// Shortest paths and a spanning tree in a random road map: the standard library's containers and algorithms.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iostream>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

struct Road {
    int from, to;
    std::int64_t length;
};

class Atlas {
    std::unordered_map<std::string, int> numbers;
    std::vector<std::vector<Road>> exits;

public:
    int town(const std::string &name) {
        auto [entry, is_new] = numbers.try_emplace(name, exits.size());
        if (is_new)
            exits.emplace_back();
        return entry->second;
    }

    void connect(int one, int other, std::int64_t length) {
        exits[one].push_back({one, other, length});
        exits[other].push_back({other, one, length});
    }

    // Dijkstra's algorithm.
    std::deque<Road> route(int start, int goal) const {
        using Entry = std::tuple<std::int64_t, int, int, std::int64_t>;
        std::priority_queue<Entry, std::vector<Entry>, std::greater<>> frontier;
        std::vector<std::optional<Road>> arrival(exits.size());
        for (frontier.emplace(0, start, start, 0); !frontier.empty() && !arrival[goal];) {
            auto [distance, here, before, length] = frontier.top();
            frontier.pop();
            if (arrival[here])
                continue;
            arrival[here] = Road{before, here, length};
            for (const Road &road : exits[here])
                if (!arrival[road.to])
                    frontier.emplace(distance + road.length, road.to, here, road.length);
        }
        std::deque<Road> roads;
        for (int here = goal; here != start; here = arrival[here]->from)
            roads.push_front(arrival[here].value());
        return roads;
    }

    // Kruskal's algorithm.
    std::vector<Road> spanning_tree() const {
        std::vector<Road> roads, tree;
        for (const auto &some : exits)
            std::copy_if(some.begin(), some.end(), back_inserter(roads), [](auto &road) { return road.from < road.to; });
        std::stable_sort(roads.begin(), roads.end(), [](auto &a, auto &b) { return a.length < b.length; });
        std::vector<int> parent(exits.size());
        std::iota(parent.begin(), parent.end(), 0);
        auto root = [&](int town) {
            while (parent[town] != town)
                town = parent[town] = parent[parent[town]];
            return town;
        };
        for (const Road &road : roads)
            if (int one = root(road.from), other = root(road.to); one != other) {
                parent[one] = other;
                tree.push_back(road);
            }
        return tree;
    }
};

template <class Roads> std::int64_t length(const Roads &roads) {
    auto add = [](std::int64_t sum, const Road &road) { return sum + road.length; };
    return std::accumulate(roads.begin(), roads.end(), std::int64_t{0}, add);
}

int main() {
    constexpr int side = 150;
    std::mt19937 random;
    Atlas atlas;
    auto town = [&](int x, int y) { return atlas.town(std::to_string(x % side) + " by " + std::to_string(y % side)); };
    for (int x = 0; x < side; x++)
        for (int y = 0; y < side; y++)
            for (auto [east, north] : {std::pair{1, 0}, {0, 1}, {1, 1}}) {
                int here = town(x, y), there = town(x + east, y + north);
                atlas.connect(here, there, 1 + random() % 1000);
            }

    std::multiset<std::int64_t> lengths;
    std::set<int> visited;
    for (int trip = 0; trip < 60; trip++) {
        int start = random() % (side * side), goal = random() % (side * side);
        auto roads = atlas.route(start, goal);
        lengths.insert(length(roads));
        for (const Road &road : roads)
            visited.insert(road.to);
    }
    std::cout << "trips from " << *lengths.begin() << " to " << *lengths.rbegin() << ", with a median of "
              << *std::next(lengths.begin(), lengths.size() / 2) << '\n'
              << visited.size() << " towns visited\n"
              << "spanning tree of " << length(atlas.spanning_tree()) << '\n';
}
