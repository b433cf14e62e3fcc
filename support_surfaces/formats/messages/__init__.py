"""ROS messages, with no ROS.

Readers take any object with a message's attributes. Builders return the fields as nested dictionaries, which
`ros.types.build` makes into rclpy's messages and `bags.types.BagTypes.build` into rosbags'.
"""
