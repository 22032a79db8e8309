#include <memory>
#include <string>

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

std::unique_ptr<Shape> make_shape(const std::string &name, int side);
