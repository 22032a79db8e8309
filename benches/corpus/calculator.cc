// Parses and evaluates random expressions, some of them wrong: virtual calls, strings, closures and exceptions.

#include <cctype>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

using Number = std::uint64_t;
using Scope = std::vector<std::pair<char, Number>>;
using Operation = std::function<Number(Number, Number)>;

struct SyntaxError : std::runtime_error {
    using runtime_error::runtime_error;
};

struct Node {
    virtual ~Node() = default;
    virtual Number evaluate(Scope &) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Literal : Node {
    Number value;
    explicit Literal(Number value) : value(value) {}
    Number evaluate(Scope &) const override { return value; }
};

struct Variable : Node {
    char name;
    explicit Variable(char name) : name(name) {}
    Number evaluate(Scope &scope) const override {
        for (auto binding = scope.rbegin(); binding != scope.rend(); ++binding)
            if (binding->first == name)
                return binding->second;
        throw std::out_of_range(std::string("unbound ") + name);
    }
};

struct Binary : Node {
    const Operation &apply;
    Tree left, right;
    Binary(const Operation &apply, Tree left, Tree right) : apply(apply), left(std::move(left)), right(std::move(right)) {}
    Number evaluate(Scope &scope) const override {
        Number first = left->evaluate(scope);
        return apply(first, right->evaluate(scope));
    }
};

// `[i BODY]` is the sum of BODY for i from 1 to 8.
struct Sum : Node {
    char name;
    Tree body;
    Sum(char name, Tree body) : name(name), body(std::move(body)) {}
    Number evaluate(Scope &scope) const override {
        struct Unbind {
            Scope &scope;
            ~Unbind() { scope.pop_back(); }
        };
        scope.emplace_back(name, 0);
        Unbind unbind{scope};
        Number total = 0;
        while (++scope.back().second <= 8)
            total += body->evaluate(scope);
        return total;
    }
};

// The operators, from the loosest to the tightest.
const std::vector<std::map<char, Operation>> levels = {
    {{'^', std::bit_xor<>()}, {'&', std::bit_and<>()}},
    {{'+', std::plus<>()}, {'-', std::minus<>()}},
    {{'*', std::multiplies<>()},
     {'/', [](Number a, Number b) { return b ? a / b : throw std::domain_error("division by zero"); }}},
};

class Parser {
    std::string_view rest;

    char peek() const { return rest.empty() ? '\0' : rest.front(); }

    char take() {
        if (rest.empty())
            throw SyntaxError("early end");
        char first = rest.front();
        rest.remove_prefix(1);
        return first;
    }

    Tree closed_by(char bracket) {
        Tree inside = expression();
        if (take() != bracket)
            throw SyntaxError(std::string("expected ") + bracket);
        return inside;
    }

    Tree operand() {
        char first = take();
        if (first == '(')
            return closed_by(')');
        if (first == '[') {
            char name = take();
            return std::make_unique<Sum>(name, closed_by(']'));
        }
        if (std::islower(first))
            return std::make_unique<Variable>(first);
        if (!std::isdigit(first))
            throw SyntaxError("expected an operand");
        std::string digits(1, first);
        while (std::isdigit(peek()))
            digits += take();
        return std::make_unique<Literal>(std::stoull(digits));
    }

public:
    explicit Parser(std::string_view text) : rest(text) {}

    Tree expression(std::size_t level = 0) {
        if (level == levels.size())
            return operand();
        Tree tree = expression(level + 1);
        while (levels[level].count(peek())) {
            const Operation &apply = levels[level].at(take());
            Tree right = expression(level + 1);
            tree = std::make_unique<Binary>(apply, std::move(tree), std::move(right));
        }
        return tree;
    }
};

std::string invent(std::mt19937 &random, int depth) {
    if (depth == 0)
        return random() % 2 ? std::to_string(random() % 1000) : std::string(1, random() % 2000 ? "ij"[random() % 2] : 'k');
    std::string text = invent(random, depth - 1);
    text += "^&++--**/"[random() % 9];
    text += invent(random, depth - 1);
    return random() % 6 ? "(" + text + ")" : "[j" + text + "]";
}

int main() {
    std::mt19937 random;
    std::map<std::string, int> outcomes;
    Number checksum = 0;
    for (int round = 0; round < 6000; round++) {
        std::string text = "[i" + invent(random, 5) + "]";
        if (random() % 10 == 0)
            text.erase(random() % text.size(), 1);
        try {
            Scope scope = {{'i', 3}, {'j', 5}};
            checksum = checksum * 31 + Parser(text).expression()->evaluate(scope);
            outcomes["evaluated"]++;
        } catch (const SyntaxError &error) {
            outcomes[std::string("syntax: ") + error.what()]++;
        } catch (const std::logic_error &error) {
            outcomes[error.what()]++;
        }
    }
    for (const auto &[outcome, count] : outcomes)
        std::cout << outcome << ": " << count << '\n';
    std::cout << "checksum: " << checksum << '\n';
}
