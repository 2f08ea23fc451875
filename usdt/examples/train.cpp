/* Trains a small network to tell two spirals apart, on any OpenCL device.
 *
 *     sudo ./tracer -o train.json -- build/examples/train [STEPS]
 *
 * Each step launches its kernels and copies on the device, while a pool of threads prepares the
 * next batch. The trace joins each closure to its schedule and each kernel to its launch, names
 * the kernels after their layers, and puts all of it in the step that caused it. */
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include <tracer.hpp>

#include "train/device.hpp"
#include "train/pool.hpp"

using tracer::tsl::profiler::ScopedAnnotation;
using tracer::tsl::profiler::TraceMe;
using tracer::tsl::profiler::TraceMeEncode;

namespace
{

constexpr int kBatch = 512;
constexpr int kShards = 4;
constexpr int kWaves = 16;  /* a point is seen through the sine and cosine of each */
constexpr int kJitters = 8; /* and is blurred over this many nearby points */
constexpr int kFeatures = 2 * kWaves;
constexpr int kHidden = 16;
constexpr float kLearningRate = 1.5F;

/* Matrices have a row for each sample. Weights have one for each input, and last the bias. */
const char *const kKernels = R"(
    kernel void dense(global const float *x, global const float *w, global float *y, int inputs)
    {
        int unit = get_global_id(0), units = get_global_size(0), row = get_global_id(1);
        float sum = w[inputs * units + unit];

        for (int i = 0; i < inputs; i++)
            sum += x[row * inputs + i] * w[i * units + unit];
        y[row * units + unit] = sum / (1 + fabs(sum));
    }

    float slope(float y)
    {
        return (1 - fabs(y)) * (1 - fabs(y));
    }

    kernel void loss(global const float *y, global const float *labels, global float *errors,
                     global float *dy)
    {
        int row = get_global_id(0);

        errors[row] = y[row] - labels[row];
        dy[row] = errors[row] * slope(y[row]);
    }

    kernel void backprop(global const float *dy, global const float *w, global const float *x,
                         global float *dx, int units)
    {
        int input = get_global_id(0), inputs = get_global_size(0), row = get_global_id(1);
        float sum = 0;

        for (int unit = 0; unit < units; unit++)
            sum += dy[row * units + unit] * w[input * units + unit];
        dx[row * inputs + input] = sum * slope(x[row * inputs + input]);
    }

    kernel void descend(global const float *x, global const float *dy, global float *w, int rows,
                        float rate)
    {
        int unit = get_global_id(0), units = get_global_size(0);
        int input = get_global_id(1), inputs = get_global_size(1) - 1;
        float sum = 0;

        for (int row = 0; row < rows; row++)
            sum += (input < inputs ? x[row * inputs + input] : 1) * dy[row * units + unit];
        w[input * units + unit] -= rate * sum / rows;
    }
)";

std::vector<float> random_numbers(int count, float deviation)
{
    std::mt19937 random(static_cast<unsigned>(count));
    std::normal_distribution<float> normal(0, deviation);
    std::vector<float> numbers(static_cast<size_t>(count));

    for (float &number : numbers)
        number = normal(random);
    return numbers;
}

struct Batch {
    std::vector<float> features = std::vector<float>(size_t{kBatch} * kFeatures);
    std::vector<float> labels = std::vector<float>(kBatch);
    std::vector<std::future<void>> shards;
};

void add_features(float x, float y, float *features)
{
    static const std::vector<float> waves = random_numbers(2 * kWaves, 5);

    for (size_t i = 0; i < kFeatures; i += 2) {
        features[i] += std::sin(waves[i] * x + waves[i + 1] * y) / kJitters;
        features[i + 1] += std::cos(waves[i] * x + waves[i + 1] * y) / kJitters;
    }
}

void fill_shard(Batch &batch, int number, int shard)
{
    TraceMe trace([&] { return TraceMeEncode("sample", {{"batch", number}, {"shard", shard}}); });
    std::mt19937 random(static_cast<unsigned>(number * kShards + shard));
    std::uniform_real_distribution<float> radii(0.1F, 1);
    std::normal_distribution<float> jitter(0, 0.02F);

    for (size_t row = shard * kBatch / kShards; row < (shard + 1U) * kBatch / kShards; row++) {
        const float label = batch.labels[row] = row % 2 ? 1 : -1;
        const float radius = radii(random);
        float *features = &batch.features[row * kFeatures];

        std::fill_n(features, kFeatures, 0);
        for (int i = 0; i < kJitters; i++) {
            const float x = label * radius * std::cos(8 * radius) + jitter(random);
            const float y = label * radius * std::sin(8 * radius) + jitter(random);

            add_features(x, y, features);
        }
    }
}

void prefetch(Pool &pool, Batch &batch, int number)
{
    TraceMe trace("prefetch");

    batch.shards.clear();
    for (int shard = 0; shard < kShards; shard++)
        batch.shards.push_back(pool.Schedule([=, &batch] { fill_shard(batch, number, shard); }));
}

void await(Batch &batch)
{
    TraceMe trace("await input");

    for (std::future<void> &shard : batch.shards)
        shard.get();
}

class Layer
{
public:
    Layer(Device &device, const char *name, const cl::Buffer &input, int inputs, int units)
        : output(device.Allocate(kBatch * units)), gradient(device.Allocate(kBatch * units)),
          device_(device), name_(name), input_(input), inputs_(inputs), units_(units),
          weights_(device.Allocate(
              random_numbers((inputs + 1) * units, 1 / std::sqrt(static_cast<float>(inputs)))))
    {
    }

    void Forward()
    {
        ScopedAnnotation annotation(name_);

        device_.Launch("dense", units_, kBatch, input_, weights_, output, inputs_);
    }

    /* Passes the gradient to the layer below, if there is one, and then learns from it. */
    void Backward(const Layer *below)
    {
        ScopedAnnotation annotation(name_);

        if (below)
            device_.Launch("backprop", inputs_, kBatch, gradient, weights_, input_, below->gradient,
                           units_);
        device_.Launch("descend", units_, inputs_ + 1, input_, gradient, weights_, kBatch,
                       kLearningRate);
    }

    const cl::Buffer output;
    const cl::Buffer gradient;

private:
    Device &device_;
    const char *const name_;
    const cl::Buffer input_;
    const int inputs_;
    const int units_;
    const cl::Buffer weights_;
};

class Network
{
public:
    explicit Network(Device &device) : device_(device)
    {
    }

    /* Returns the batch's mean squared error. */
    float Learn(const Batch &batch)
    {
        std::vector<float> errors(kBatch);
        float sum = 0;

        Forward(batch);
        Backward();
        device_.Download(errors_, errors);
        device_.Finish();
        for (float error : errors)
            sum += error * error;
        return sum / kBatch;
    }

private:
    void Forward(const Batch &batch)
    {
        TraceMe trace("forward");

        device_.Upload(batch.features, features_);
        device_.Upload(batch.labels, labels_);

        ScopedAnnotation annotation("forward");
        first_.Forward();
        second_.Forward();
        last_.Forward();
    }

    void Backward()
    {
        TraceMe trace("backward");
        ScopedAnnotation annotation("backward");

        device_.Launch("loss", kBatch, 1, last_.output, labels_, errors_, last_.gradient);
        last_.Backward(&second_);
        second_.Backward(&first_);
        first_.Backward(nullptr);
    }

    Device &device_;
    const cl::Buffer features_ = device_.Allocate(kBatch * kFeatures);
    const cl::Buffer labels_ = device_.Allocate(kBatch);
    const cl::Buffer errors_ = device_.Allocate(kBatch);
    Layer first_{device_, "layer1", features_, kFeatures, kHidden};
    Layer second_{device_, "layer2", first_.output, kHidden, kHidden};
    Layer last_{device_, "output", second_.output, kHidden, 1};
};

void train(int steps)
{
    Device device(kKernels);
    Network network(device);
    Batch batches[2];
    Pool pool(2);

    prefetch(pool, batches[0], 0);
    for (int step = 0; step < steps; step++) {
        TRACER_SCOPE(train, "step", TRACER_STEP(step));

        await(batches[step % 2]);
        prefetch(pool, batches[(step + 1) % 2], step + 1);

        const float loss = network.Learn(batches[step % 2]);
        TRACER_COUNTER(train, "loss", loss);
        if (step % 10 == 0 || step == steps - 1)
            std::printf("step %d: loss %.4f\n", step, loss);
    }
}

} // namespace

int main(int argc, char **argv)
{
    char *end = nullptr;
    const long steps = argc > 1 ? std::strtol(argv[1], &end, 10) : 50;

    if (argc > 2 || (end && *end) || steps < 1 || steps > 100000000) {
        std::fputs("usage: train [STEPS], from 1 to 100000000; the default is 50\n", stderr);
        return 2;
    }
    tracer_name_thread("trainer");
    try {
        train(static_cast<int>(steps));
    } catch (const cl::Error &error) {
        std::fprintf(stderr, "train: %s failed with OpenCL error %d\n", error.what(), error.err());
        return 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "train: %s\n", error.what());
        return 1;
    }
    return 0;
}
